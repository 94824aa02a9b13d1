// Puts assets into the single-file page, as base64 in script elements that never run. Every asset is gzipped.

/** @param {Uint8Array} bytes */
function base64(bytes) {
  let binary = '';
  for (let at = 0; at < bytes.length; at += 0x4000) binary += String.fromCharCode(...bytes.subarray(at, at + 0x4000));
  return btoa(binary);
}

/**
 * @param {string} page The single-file page without assets.
 * @param {Record<string, Uint8Array>} assets
 */
export function withAssets(page, assets) {
  const elements = Object.entries(assets).map(
    ([name, bytes]) => `<script type="application/octet-stream" data-asset="${name}">${base64(bytes)}</script>`,
  );
  const end = page.lastIndexOf('</body>');
  return page.slice(0, end) + elements.join('') + page.slice(end);
}
