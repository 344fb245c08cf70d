// Requests to memctl.

const address = new URL(location);
if (address.searchParams.has("token")) {
  // Out of the address bar, where it would be bookmarked or seen on a shared screen, and to where a new tab finds it.
  localStorage.setItem("token", address.searchParams.get("token"));
  history.replaceState(history.state, "", `/${address.hash}`);
}

// A failure that the owner can act on, as opposed to a bug.
export class Refusal extends Error {
  name = "Refusal";

  constructor(message, details = {}) {
    super(message);
    Object.assign(this, details);
  }
}

export const withoutEmpty = (values) => Object.fromEntries(Object.entries(values).filter(([, value]) => value));

// The values of a GET go into its query, and those of any other request into its body.
export async function api(method, path, values) {
  const request = { method, headers: { Authorization: `Bearer ${localStorage.getItem("token")}` } };
  if (values && method === "GET") path += `?${new URLSearchParams(withoutEmpty(values))}`;
  else if (values) request.body = JSON.stringify(values);
  const response = await fetch(path, request).catch(() => {
    throw new Refusal("memctl is not answering. Run `memctl ui` again.");
  });
  const result = await response.json().catch(() => ({ error: "memctl failed. Its terminal says why." }));
  if (result.error) throw new Refusal(result.error, { missing: response.status === 404, doubtful: result.doubtful });
  return result;
}
