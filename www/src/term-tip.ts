// Shows the meaning of a glossary term while the user points at it, or after they tap it.

/** The space between the term and its tip, and between the tip and the edge of the app, in pixels. */
const GAP = 6;

/** Explains the terms inside `root`, until `signal` aborts. */
export function explainTerms(root: HTMLElement, signal: AbortSignal) {
  const tip = Object.assign(document.createElement('div'), { className: 'term-tip', role: 'tooltip' });

  function show(term: HTMLElement) {
    const name = Object.assign(document.createElement('strong'), { textContent: term.dataset.term });
    tip.replaceChildren(name, term.dataset.meaning ?? '');
    root.append(tip);
    const [word, app] = [term.getClientRects()[0], root.getBoundingClientRect()];
    const fitsBelow = word.bottom + GAP + tip.offsetHeight <= innerHeight;
    const top = fitsBelow ? word.bottom + GAP : word.top - GAP - tip.offsetHeight;
    const left = Math.min(word.left, app.right - GAP - tip.offsetWidth);
    tip.style.top = `${top - app.top}px`;
    tip.style.left = `${Math.max(left - app.left, GAP)}px`;
  }

  // A finger makes this event too, when it touches the screen.
  function follow({ target }: PointerEvent) {
    const term = (target as Element).closest<HTMLElement>('[data-term]');
    if (term) show(term);
    else tip.remove();
  }

  root.addEventListener('pointerover', follow, { signal });
  root.addEventListener('pointerleave', (event) => event.pointerType === 'mouse' && tip.remove(), { signal });
  // A key may close the tip, or take its term off the screen.
  document.addEventListener('keydown', () => tip.remove(), { signal });
  signal.addEventListener('abort', () => tip.remove());
}
