// An input as the user gave it. Its bytes stay in the Blob, and are read in slices when needed.

import { isSweepText } from './sweep.ts';

export interface Source {
  /** Tells the worker which inputs it has read already. */
  id: string;
  name: string;
  blob: Blob;
  /** The text, where it is what the paste box shows. */
  text?: string;
  /** It is pasted or typed text, and not a file. */
  isPaste?: boolean;
  /** The URL fragment that opens it, where one does. */
  address?: string;
  /** The Blob holds the text of a share link. */
  link?: boolean;
}

export const PASTED = 'pasted text';

/** Judged: laying out a longer paste in the box would freeze the page, so such a paste becomes a file. */
const BOX_CHARACTERS = 100_000;

export const belongsInBox = (text: string) => text.length <= BOX_CHARACTERS && !isSweepText(text);

export const EMPTY_PASTE = 'The clipboard has no text and no file. Copy a log first, and then paste it here.';

export function source(name: string, content: Blob | string, more: Partial<Source> = {}): Source {
  const blob = typeof content === 'string' ? new Blob([content]) : content;
  return { id: crypto.getRandomValues(new Uint32Array(2)).join('-'), name, blob, ...more };
}

export function fromText(text: string): Source {
  return source(PASTED, text, { text, isPaste: true });
}

/** Encodes a long text in pieces, with the page live between them. */
export async function fromLongText(text: string, name = PASTED): Promise<Source> {
  const PIECE = 1 << 20;
  const pieces = [];
  for (let from = 0; from < text.length;) {
    const splitsPair = (text.codePointAt(from + PIECE - 1) ?? 0) > 0xffff;
    const to = from + PIECE + (splitsPair ? 1 : 0);
    await new Promise((resume) => setTimeout(resume));
    pieces.push(new Blob([text.slice(from, to)]));
    from = to;
  }
  return source(name, new Blob(pieces), { isPaste: true });
}

const byName = (one: { name: string }, other: { name: string }) =>
  one.name.localeCompare(other.name, 'en', { numeric: true });

export const fromFiles = (files: Iterable<File>) => [...files].map((file) => source(file.name, file));

/** Lets the user choose a folder. Its files are named by their path from that folder, and hidden ones are left out. */
export function chooseFolder(take: (sources: Source[]) => void) {
  const chooser = Object.assign(document.createElement('input'), { type: 'file', webkitdirectory: true });
  chooser.addEventListener('change', () => {
    const files = [...(chooser.files ?? [])].filter((file) => !file.webkitRelativePath.includes('/.'));
    take(files.map((file) => source(file.webkitRelativePath, file)).sort(byName));
  });
  chooser.click();
}

async function filesUnder(entry: FileSystemEntry): Promise<Source[]> {
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [source(entry.fullPath.slice(1), file)];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const entries: FileSystemEntry[] = [];
  for (;;) {
    const more = await new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
    if (more.length === 0) break;
    entries.push(...more.filter(({ name }) => !name.startsWith('.')));
  }
  entries.sort(byName);
  return (await Promise.all(entries.map(filesUnder))).flat();
}

/** The files of a drop. Those in a folder are named by their path from that folder. */
export async function fromDrop(data: DataTransfer): Promise<Source[]> {
  const entries = [...data.items].flatMap((item) => item.webkitGetAsEntry() ?? []);
  if (entries.some((entry) => entry.isDirectory)) return (await Promise.all(entries.map(filesUnder))).flat();
  return fromFiles(data.files);
}

export async function fromUrl(address: string): Promise<Source> {
  const refuse = (why: string) => new Error(`Cannot load ${address}: ${why}.`);
  const response = await fetch(address).catch(() => {
    throw refuse('the server does not answer, or this page may not read from that site');
  });
  if (!response.ok) throw refuse(`the server answered ${response.status}`);
  return source(new URL(response.url).pathname.split('/').pop() || address, await response.blob());
}

export const isGzip = (start: Uint8Array) => start[0] === 0x1f && start[1] === 0x8b;

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));
