// The token stays in this tab. It comes in the link's fragment, which no request carries.

export const grant = { root: "viking://", read_only: true };
export const useToken = (token) => sessionStorage.setItem("token", token.trim());

async function request(path, options = {}) {
  const token = (sessionStorage.getItem("token") ?? "").replace(/[^ -~]/g, "");
  const headers = { Authorization: `Bearer ${token}`, "Content-Type": "application/json" };
  const response = await fetch(`api/v1/${path}`, { ...options, headers }).catch(() => {
    throw Object.assign(new Error("The server cannot be reached."), { status: 0 });
  });
  const body = await response.json();
  if (!response.ok) throw Object.assign(new Error(body.error), { status: response.status });
  return body;
}

export const get = (verb, query = {}) => request(`${verb}?${new URLSearchParams(query)}`);
export const post = (verb, body) => request(verb, { method: "POST", body: JSON.stringify(body) });

export const unlessMissing = (error) => {
  if (error.status !== 404) throw error;
  return null;
};
