// Asking the server. Each name is a method of `Workbench` in obx/workbench/workbench.py.

// Each of the `problems` has a message, and perhaps a line of the specification.
export class Refusal extends Error {
  constructor(problems, isConflict = false) {
    super(problems.map(({ message }) => message).join("\n"));
    Object.assign(this, { problems, isConflict });
  }
}

const unreachable = () =>
  new Refusal([
    {
      message:
        "The workbench has stopped. All that you kept is in the file. Start it again, and open its new address.",
    },
  ]);

async function post(name, body, signal) {
  const address = new URL(`../ask/${name}`, import.meta.url);
  const options = { method: "POST", body: JSON.stringify(body), signal };
  const reply = await fetch(address, options).catch((error) => {
    throw signal?.aborted ? error : unreachable();
  });
  if (reply.ok) return reply;
  const failed = { problems: [{ message: "obx failed. The terminal that started it says why." }] };
  throw new Refusal((await reply.json().catch(() => failed)).problems, reply.status === 409);
}

export const ask = async (name, body = {}, signal = undefined) =>
  (await post(name, body, signal)).json();

// Long work, as its updates. Aborting the signal cancels it on the server too.
export async function* updates(name, body, signal) {
  const reader = (await post(name, body, signal)).body
    .pipeThrough(new TextDecoderStream())
    .getReader();
  let unfinished = "";
  try {
    for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
      const lines = chunk.value.split("\n");
      lines[0] = unfinished + lines[0];
      unfinished = lines.pop();
      for (const update of lines.map((line) => JSON.parse(line))) {
        if (update.problems) throw new Refusal(update.problems);
        if (update.done) return;
        yield update;
      }
    }
  } finally {
    reader.cancel().catch(() => {});
  }
  throw unreachable();
}

// For what is asked at each keystroke: while one call is under way, only the last of the next is made.
export function coalesced(call) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    try {
      while (isWanted) {
        isWanted = false;
        await call();
      }
    } finally {
      isRunning = false;
    }
  };
}
