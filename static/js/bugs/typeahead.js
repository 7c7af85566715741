// Keys that are pressed while a request is on its way. Only its answer says which bug they are for, so they wait.

export let held = null; // The keys that wait, or null while none have to.
let replay = null;

export function replayWith(action) {
  replay = action;
}

// Holds keys until `work` is done, and then plays them. After a failure they would miss their bugs, and are dropped.
export async function holdKeys(work) {
  const waiting = [];
  held = waiting;
  const succeeded = await work(waiting);
  if (held !== waiting) return; // A search for the original has taken the place of this request.
  held = null;
  if (succeeded) replay(waiting);
}
