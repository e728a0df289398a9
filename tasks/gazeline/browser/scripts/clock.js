// Runs in the page's own world, before its scripts. Timers and animation frames follow a clock
// that only Gazeline moves. A page is therefore caught at the same moment of its life on any
// machine, and waiting for that moment costs no real time.
(() => {
  if (window !== top) return;
  const FRAME_MS = 1000 / 30;
  const READ_MS = 0.001; // Reading the clock moves it, so that a busy wait ends.
  const NESTED_MIN_MS = 4; // As in the HTML standard, from the sixth nested timer on.
  const SOON_MS = 3000;
  const RealDate = Date;
  const epoch = Date.now();
  const timers = new Map();
  const channel = new MessageChannel();
  let now = 0, drift = 0, horizon = 0, lastId = 0, depth = 0, fired = 0;
  let pumping = false, waiting = [];

  const read = () => now + (drift += READ_MS);
  const earliest = () => {
    let first;
    for (const timer of timers.values()) if (!first || timer.due < first.due) first = timer;
    return first;
  };
  const pump = () => {
    if (!pumping) channel.port2.postMessage(0);
    pumping = true;
  };
  const schedule = (run, delay, repeats) => {
    const wait = Math.max(delay | 0, depth > 5 || repeats ? NESTED_MIN_MS : 0);
    const timer = { id: ++lastId, run, due: now + wait, every: repeats && wait, depth: depth + 1 };
    timers.set(timer.id, timer);
    if (timer.due <= horizon) pump();
    return timer.id;
  };
  // One timer per task, so that promises settle between timers as they would in real time.
  channel.port1.onmessage = () => {
    pumping = false;
    const timer = earliest();
    if (!timer || timer.due > horizon) {
      now = horizon;
      for (const resume of waiting.splice(0)) resume();
      return;
    }
    now = Math.max(now, timer.due);
    if (timer.every) timer.due += timer.every;
    else timers.delete(timer.id);
    fired += 1;
    depth = timer.depth;
    pump();
    try {
      timer.run();
    } finally {
      depth = 0;
    }
  };

  const call = (code, args) => () =>
    typeof code === "function" ? code.apply(window, args) : (0, eval)(String(code));
  window.setTimeout = (code, delay, ...args) => schedule(call(code, args), delay, false);
  window.setInterval = (code, delay, ...args) => schedule(call(code, args), delay, true);
  window.requestAnimationFrame = (draw) => schedule(() => draw(read()), FRAME_MS, false);
  window.requestIdleCallback = (work) =>
    schedule(() => work({ didTimeout: false, timeRemaining: () => 50 }), 1, false);
  window.clearTimeout = window.clearInterval = (id) => void timers.delete(+id);
  window.cancelAnimationFrame = window.cancelIdleCallback = window.clearTimeout;
  if (window.scheduler) {
    const post = scheduler.postTask.bind(scheduler);
    scheduler.postTask = (task, { delay, ...options } = {}) =>
      delay ? new Promise((resume) => schedule(resume, delay, false)).then(() => post(task, options)) : post(task, options);
  }
  performance.now = read;
  RealDate.now = () => Math.floor(epoch + read());
  window.Date = new Proxy(RealDate, {
    construct: (date, args, kind) => Reflect.construct(date, args.length ? args : [date.now()], kind),
  });
  RealDate.prototype.constructor = window.Date;

  let seed = 1;
  Math.random = () => (seed = (seed * 48271) % 2147483647) / 2147483647;
  for (let turn = 0; turn < 8; turn += 1) Math.random();

  // Move on by `step`, or to the next timer if that is later, but never past `limit`.
  const advance = async (step, limit) => {
    const before = fired;
    if (await channels.settled()) return { now, fired: 1 };
    horizon = Math.max(horizon, Math.min(limit, Math.max(now + step, earliest()?.due ?? limit)));
    await new Promise((resume) => (waiting.push(resume), pump()));
    return { now, fired: fired - before + (await channels.settled()), is_lively: earliest()?.due < now + SOON_MS };
  };
  Object.defineProperty(window, Symbol.for("gazeline.advance"), { value: advance });
  Object.defineProperty(window, Symbol.for("gazeline.channels"), { value: channels.count });
})();
