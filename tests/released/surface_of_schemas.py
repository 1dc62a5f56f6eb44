"""Describes routes and tools by their JSON schemas, flattened to a row for each field and without the wording."""

_LIMITS = ("minimum", "maximum", "minLength", "maxLength", "minItems", "maxItems")


def _alternatives(schema, document):
    if "$ref" in schema:
        schema = document["components"]["schemas"][schema["$ref"].rpartition("/")[2]]
    if "anyOf" in schema:
        return [found for option in schema["anyOf"] for found in _alternatives(option, document)]
    return [schema]


def flatten(schema, document=None, path="", required=True):
    """Paths look like `.hits[].uri`. A row without `types` takes any."""
    options, row = _alternatives(schema, document), {"required": required}
    if all("type" in option for option in options):
        row["types"] = sorted({option["type"] for option in options})
    valued = [option for option in options if option.get("type") != "null"]
    if valued and all("enum" in option for option in valued):
        row["enum"] = [value for option in valued for value in option["enum"]]
    if schema.get("default") not in (None, "", []):
        row["default"] = str(schema["default"])
    rows = {path: row | {key: option[key] for option in options for key in _LIMITS if key in option}}
    for option in options:
        for name, inner in option.get("properties", {}).items():
            rows |= flatten(inner, document, f"{path}.{name}", name in option.get("required", ()))
        if "items" in option:
            rows |= flatten(option["items"], document, f"{path}[]", required=False)
    return rows


def _fields(schema, document=None):
    return {path: row for path, row in flatten(schema, document).items() if path}


def _route(operation, document):
    inputs = {}
    for each in operation.get("parameters", ()):
        inputs |= flatten(each["schema"], document, f"{each['in']} {each['name']}", each.get("required", False))
    if "requestBody" in operation:
        inputs |= _fields(operation["requestBody"]["content"]["application/json"]["schema"], document)
    answer = flatten(operation["responses"]["200"]["content"]["application/json"]["schema"], document)
    return {"inputs": inputs, "outputs": {path: row.get("types", []) for path, row in answer.items()}}


def describe_routes(document):
    return {
        f"{method.upper()} {path}": _route(operation, document)
        for path, operations in document["paths"].items()
        for method, operation in operations.items()
    }


def describe_tools(schemas):
    return {schema["name"]: {"inputs": _fields(schema["parameters"])} for schema in schemas}
