// What only the browser can do: storage, the address, keys and reconnecting.
// See dashboard/workshop/browser.py.
const STORE = "records";
const MILLISECONDS_BETWEEN_TRIES = 1500;
const MILLISECONDS_OF_GOOD_NEWS = 4000;

function openStorage() {
  return new Promise((resolve, reject) => {
    const request = indexedDB.open("ecoleeway", 1);
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error);
  });
}

async function inStore(storage, mode, use) {
  const transaction = (await storage).transaction(STORE, mode);
  const result = use(transaction.objectStore(STORE));
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error);
  });
  return result;
}

async function readRecords(storage) {
  const [keys, texts] = await inStore(storage, "readonly", (store) => [store.getAllKeys(), store.getAll()]);
  return Object.fromEntries(keys.result.map((key, k) => [key, texts.result[k]]));
}

// A tab keeps its name through a reload. A duplicate inherits the name while that is in use, and
// so takes a new one.
function nameTab() {
  const fresh = crypto.getRandomValues(new Uint32Array(3)).join("-");
  try {
    const last = JSON.parse(sessionStorage.getItem("ecoleeway-tab"));
    const tab = last && !last.inUse ? last.tab : fresh;
    const mark = (inUse) => sessionStorage.setItem("ecoleeway-tab", JSON.stringify({ tab, inUse }));
    mark(true);
    addEventListener("pagehide", () => mark(false));
    return { tab, copiedFrom: last?.tab ?? "" };
  } catch {
    return { tab: fresh, copiedFrom: "" }; // Storage is forbidden, which the visitor is told below.
  }
}

// The address loses its link once that is read, so that a reload keeps what was done since.
function takeLink() {
  const link = location.hash.slice(1);
  history.replaceState(null, "", location.pathname + location.search);
  return link;
}

export function render({ model, el, view }) {
  el.innerHTML = `
    <div class="toast" role="status" hidden><span></span><button aria-label="Dismiss">✕</button></div>
    <dialog class="lost"><h2>The connection was lost</h2>
      <p>Your work is kept in this browser. The page will come back when the server does.</p>
    </dialog>`;
  const [toast, lost] = el.children;
  const storage = openStorage();
  let timer = null;

  function say(text, isProblem) {
    // Good news never hides a problem that is yet to be read.
    if (!isProblem && !toast.hidden && toast.classList.contains("problem")) return;
    clearTimeout(timer);
    toast.firstChild.textContent = text;
    toast.classList.toggle("problem", isProblem);
    toast.hidden = false;
    if (!isProblem) timer = setTimeout(() => (toast.hidden = true), MILLISECONDS_OF_GOOD_NEWS);
  }
  toast.lastChild.onclick = () => (toast.hidden = true);
  const cannotKeep = (error) =>
    say(`This browser cannot keep your work (${error?.name}). Use “Save the workshop” before you leave.`, true);

  function follow() {
    const address = new URL(location);
    address.searchParams.set("page", model.page);
    history.replaceState(null, "", address);
    const { style } = document.documentElement;
    style.setProperty("--eco-text", `${15 * model.type_scale}px`);
    style.fontSize = `${100 * Math.sqrt(model.type_scale)}%`;
  }
  model.on(["page", "type_scale"], follow);

  const otherTabs = new BroadcastChannel("ecoleeway");
  const records = () => readRecords(storage).catch((error) => cannotKeep(error) ?? {});

  async function write({ keep, drop, wipe }) {
    const wiped = await inStore(storage, "readwrite", (store) => {
      const all = wipe && store.getAllKeys();
      if (wipe) store.clear();
      for (const key of drop) store.delete(key);
      for (const [key, text] of Object.entries(keep)) store.put(text, key);
      return all;
    });
    // The tabs share their options, and must know what is no longer stored.
    const kept = Object.entries(keep).filter(([key]) => /^(option|upload)\//.test(key));
    const shared = kept.some(([key]) => key.startsWith("option/")) ? kept : [];
    const dropped = wipe ? wiped.result : drop;
    if (shared.length || dropped.length) otherTabs.postMessage({ keep: Object.fromEntries(shared), drop: dropped });
  }

  model.on("msg:custom", (message) => {
    if (message.words) say(message.words, message.isProblem);
    else if (message.recordsFor) records().then((value) => send(model, { action: message.recordsFor, key: "", value }));
    else write(message).catch(cannotKeep);
  });

  const visit = { link: takeLink(), ...nameTab() };
  const base = location.origin + location.pathname;
  const arrived = records().then((records) => send(model, { action: "arrive", key: base, value: { records, ...visit } }));
  otherTabs.onmessage = ({ data }) => arrived.then(() => send(model, { action: "elsewhere", key: "", value: data }));
  addEventListener("hashchange", () => send(model, { action: "follow_link", key: "", value: takeLink() }));

  addEventListener("keydown", (event) => {
    const typing = event.composedPath()[0].matches?.("textarea, input:not([type=range], [type=checkbox])");
    const action = { z: event.shiftKey ? "redo" : "undo", y: "redo" }[event.key?.toLowerCase()];
    if (action && !typing && (event.ctrlKey || event.metaKey)) {
      event.preventDefault();
      send(model, { action, key: "", value: "" });
    }
  });

  // A restarted server knows nothing of this page, so the page is loaded afresh from the storage.
  view.model.document.on_event("connection_lost", () => {
    if (lost.open) return;
    lost.showModal();
    const retry = () =>
      fetch("favicon.ico", { cache: "no-store" }).then(
        () => location.reload(),
        () => setTimeout(retry, MILLISECONDS_BETWEEN_TRIES),
      );
    setTimeout(retry, MILLISECONDS_BETWEEN_TRIES);
  });
  lost.addEventListener("cancel", (event) => event.preventDefault());
}
