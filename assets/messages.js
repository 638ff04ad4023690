// Messages to the server and files from it. See dashboard/components/action_html.py.
// The server drops a connection that sends more than 20 MB at once.
const CHARACTERS_IN_A_PIECE = 2_000_000;

function send(model, message) {
  // Escaped to ASCII, so that no piece ends in half of a character.
  const text = JSON.stringify(message).replace(
    /[\u0080-\uffff]/g,
    (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`,
  );
  for (let start = 0; start < text.length; start += CHARACTERS_IN_A_PIECE) {
    const stop = start + CHARACTERS_IN_A_PIECE;
    model.send_msg({ start, piece: text.slice(start, stop), last: stop >= text.length });
  }
}

async function download({ name, content }) {
  const blob = await (await fetch(`data:application/octet-stream;base64,${content}`)).blob();
  const href = URL.createObjectURL(blob);
  Object.assign(document.createElement("a"), { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}
