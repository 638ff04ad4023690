// Saves each file that the server sends. See dashboard/roads/downloads.py.
export function render({ model }) {
  model.on("msg:custom", ({ name, content }) => {
    const bytes = Uint8Array.from(atob(content), (character) => character.charCodeAt(0));
    const href = URL.createObjectURL(new Blob([bytes]));
    Object.assign(document.createElement("a"), { href, download: name }).click();
    URL.revokeObjectURL(href);
  });
}
