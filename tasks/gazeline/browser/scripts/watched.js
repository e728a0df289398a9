// Where the elements that a user watches lie among the listed ones.

// " >> " steps into a shadow root, as it does in our own selectors.
function matchesOf(selector) {
  const [first, ...rest] = selector.split(" >> ");
  let found = queryAll(first);
  for (const step of rest) found = queryAll(step, found.map((host) => host.shadowRoot).filter(Boolean));
  return found;
}

// How many elements match, and the `start` and `end` of each that is or holds a listed one.
function spansOf(selector, order, listedStarts) {
  let matches;
  try {
    matches = new Set(matchesOf(selector));
  } catch {
    return { matches: null, spans: [] };
  }
  const listedBefore = [0];
  for (const { start } of order) listedBefore.push(listedBefore[start] + listedStarts.has(start));
  const shown = order.filter(({ element, start, end }) => matches.has(element) && listedBefore[end] > listedBefore[start]);
  return { matches: matches.size, spans: shown.map(({ start, end }) => [start, end]) };
}
