// Loading a pack of data, from the page itself or from the scripts in the folder beside it.

export const FOLDER = document.body.dataset.folder;

/** @param {string} text */
function fromBase64(text) {
  const binary = atob(text);
  const bytes = new Uint8Array(binary.length);
  for (let i = 0; i < bytes.length; i++) bytes[i] = binary.charCodeAt(i);
  return bytes;
}

/** Each script leaves its part on its own element. @param {string} name @returns {Promise<string>} */
async function fromScripts(name, number = 0) {
  const file = `${FOLDER}/${name}.${number}.js`;
  const script = Object.assign(document.createElement("script"), { src: file, pack: "", more: 0 });
  await new Promise((resolve) => {
    script.onload = script.onerror = resolve;
    document.head.append(script);
  });
  script.remove();
  if (!script.pack) throw new Error(`${file} could not be loaded. Keep the report’s folder together, and reload.`);
  return script.more ? script.pack + (await fromScripts(name, number + 1)) : script.pack;
}

/** @param {string} name */
export async function unpack(name) {
  const text = document.getElementById(name)?.textContent ?? (await fromScripts(name));
  const stream = new Response(fromBase64(text)).body?.pipeThrough(new DecompressionStream("gzip"));
  return new Response(stream).json();
}
