// Requests to the server. Each one's outcome also says how the connection stands.

export const grant = { root: "viking://", read_only: true, is_owner: false, workspace: "", peer: "" };
export const connection = Object.assign(new EventTarget(), { state: "" }); // "open", "lost" or "refused"

function report(state) {
  if (state === connection.state) return;
  connection.state = state;
  connection.dispatchEvent(new Event("change"));
}

const token = () => (sessionStorage.getItem("token") ?? "").replace(/[^ -~]/g, "");

async function request(path, options) {
  const sent = token();
  const headers = { Authorization: `Bearer ${sent}`, "Content-Type": "application/json" };
  const address = path.startsWith("page/") ? path : `api/v1/${path}`;
  const response = await fetch(address, { ...options, headers }).catch(() => null);
  const failure = response?.ok === false && (await response.json().catch(() => null));
  if (!response || failure === null) { // not ours, but a proxy's
    report("lost");
    throw Object.assign(new Error("The server cannot be reached."), { status: 0 });
  }
  if (sent === token()) report(response.status === 401 ? "refused" : "open");
  if (response.ok) return response;
  const cause = response.status === 401 ? "The server does not accept this token." : failure.error;
  throw Object.assign(new Error(cause), { status: response.status });
}

const query = (path, given) => request(`${path}?${new URLSearchParams(given)}`);
export const get = async (path, given = {}) => (await query(path, given)).json();
export const post = async (path, body) => (await request(path, { method: "POST", body: JSON.stringify(body) })).json();

// As a data address, which has no origin, so that not even an SVG in a tab of its own reaches the page.
export async function imageAt(uri) {
  const [blob, reader] = [await (await query("page/image", { uri })).blob(), new FileReader()];
  reader.readAsDataURL(blob);
  return new Promise((resolve) => reader.addEventListener("loadend", () => resolve(reader.result)));
}

export const unlessMissing = (error) => {
  if (error.status !== 404) throw error;
  return null;
};

// Gives a function that takes a request, and gives its result or its error; or undefined, once a later one was made.
export function latestOnly() {
  let latest;
  return async (asking) => {
    latest = asking;
    const outcome = await Promise.resolve(asking).catch((error) => error);
    return asking === latest ? outcome : undefined;
  };
}
