const { document, history } = globalThis;

// Streamlit adds to the history for a page, and again for each change of its address. Only the
// first entry after a click or a key is a step that the analyst took; the others replace it.
function addOneEntryPerAction() {
  const push = history.pushState.bind(history);
  let hasActed = false;
  for (const action of ["pointerdown", "keydown"]) {
    addEventListener(action, () => (hasActed = true), { capture: true });
  }
  history.pushState = (...entry) => {
    if (hasActed) push(...entry);
    else history.replaceState(...entry);
    hasActed = false;
  };
}

export default function ({ data }) {
  document.cookie = location.protocol === "https:" ? `${data}; Secure` : data;
  if (!Object.hasOwn(history, "pushState")) addOneEntryPerAction();
}
