// The oldest browsers that can show a report, and how an older one is recognised. docs/embedding.md gives the reasons.

/** The build writes its CSS for these versions. */
export const OLDEST_BROWSERS = { chrome: '123', firefox: '121', safari: '17.5' };

/** A condition for `@supports`, on the newest features in use. A browser that has both has all the others too. */
export const NEWEST_FEATURES = '(color: light-dark(red, red)) and selector(:has(a))';

export const TOO_OLD =
  'This browser is too old for offlens. ' +
  `Use at least Chrome or Edge ${OLDEST_BROWSERS.chrome}, Firefox ${OLDEST_BROWSERS.firefox} ` +
  `or Safari ${OLDEST_BROWSERS.safari}. Or use the offlens command in a terminal.`;

export const isBrowserTooOld = () => !CSS.supports(NEWEST_FEATURES);
