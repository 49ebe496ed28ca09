// The list of scores. Nicknames come from strangers, so they only ever become text nodes.
import type { Frame } from '../protocol.js';

function withText(tag: string, text: string): HTMLElement {
  const element = document.createElement(tag);
  element.textContent = text;
  return element;
}

export function showScores(list: HTMLElement, { you, fireflies }: Frame): void {
  const ranking = [...fireflies].sort((a, b) => b.score - a.score);
  const summary = ranking.map(({ id, score }) => `${id}:${score}`).join();
  if (list.childElementCount > 0 && list.dataset.summary === summary) return;
  list.dataset.summary = summary;

  const items = ranking.map(({ id, nickname, hue, score }) => {
    const item = document.createElement('li');
    item.classList.toggle('you', id === you);
    item.style.color = `hsl(${hue} 100% 75%)`;
    item.append(withText('bdi', nickname), withText('b', String(score)));
    return item;
  });
  list.replaceChildren(...items);
}
