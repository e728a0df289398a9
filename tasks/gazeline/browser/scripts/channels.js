// Runs in the page's own world, before its scripts. It tells when the page awaits something that is
// no request: the first word of a worker, a WebSocket or an EventSource, or the answer to a message.
const channels = (() => {
  const [FIRST_WORD_MS, NEXT_WORD_MS, MOST_MS] = [1500, 200, 4000];
  const [realNow, realTimeout, realFetch] = [performance.now.bind(performance), setTimeout, fetch];
  const awaited = new Map(); // For each open channel, until when.
  let waited = 0;

  // A request ends only once its body has been read, and pages often read none.
  window.fetch = function fetch(...args) {
    return realFetch(...args).then((response) => {
      try {
        response.clone().body?.pipeTo(new WritableStream()).catch(() => {});
      } catch {}
      return response;
    });
  };

  const follow = (channel) => {
    let isAnswered = false;
    const expect = () => ((isAnswered = false), awaited.set(channel, realNow() + FIRST_WORD_MS));
    const heard = () => {
      if (!isAnswered && awaited.has(channel)) awaited.set(channel, realNow() + NEXT_WORD_MS);
      isAnswered = true;
    };
    const after = (name, then) => {
      const method = channel[name];
      if (method) channel[name] = (...args) => (then(), method.apply(channel, args));
    };
    expect();
    channel.addEventListener("message", heard);
    if (channel instanceof EventSource) {
      const listen = channel.addEventListener.bind(channel);
      channel.addEventListener = (name, ...rest) => (name !== "open" && listen(name, heard), listen(name, ...rest));
    }
    for (const end of ["error", "close"]) channel.addEventListener(end, () => awaited.delete(channel));
    for (const name of ["close", "terminate"]) after(name, () => awaited.delete(channel));
    for (const name of ["send", "postMessage"]) after(name, () => awaited.has(channel) && expect());
  };
  for (const name of ["Worker", "SharedWorker", "WebSocket", "EventSource"].filter((name) => window[name])) {
    window[name] = new Proxy(window[name], {
      construct(kind, args, target) {
        const channel = Reflect.construct(kind, args, target);
        follow(channel.port ?? channel);
        return channel;
      },
    });
  }

  // Returns whether it had to wait.
  const settled = async () => {
    const before = waited;
    while (waited < MOST_MS && [...awaited.values()].some((until) => until > realNow())) {
      await new Promise((resume) => realTimeout(resume, 20));
      waited += 20;
    }
    return waited > before;
  };
  return { settled, count: () => awaited.size };
})();
