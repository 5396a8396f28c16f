/** The pause between polls, in milliseconds. */
export const PERIOD = 2000;

let poll = async () => {};
let timer = 0;
let turns = 0;

/** Polls now, and from then on while the tab is visible. */
export async function refresh() {
  clearTimeout(timer);
  const turn = ++turns;
  if (document.hidden) return;
  try {
    await poll();
  } finally {
    if (turn === turns) timer = setTimeout(refresh, PERIOD);
  }
}

/** @param {() => Promise<void>} work */
export function startPolling(work) {
  poll = work;
  document.addEventListener("visibilitychange", refresh);
  refresh();
}
