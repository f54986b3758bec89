export type Redactor = (text: string) => string;

export const REDACTED = '(sensitive)';

/** From this length a secret is hidden wherever it occurs. A shorter one would match inside ordinary words. */
export const DISTINCTIVE_LENGTH = 8;
/** From this length it is hidden as a whole word. A shorter one is hidden only in quotes, after `=`, or alone. */
export const WORD_LENGTH = 4;

const PLAIN = /^[\w.-]{8,}$/;

function base64(text: string, shift: number): string {
  return Buffer.from(' '.repeat(shift) + text).toString('base64');
}

/** Inside a longer base64 text a secret can start at three offsets, and its edges mix with its neighbours. */
function base64Cores(secret: string): string[] {
  const bytes = Buffer.byteLength(secret);
  return [0, 1, 2].map((shift) =>
    base64(secret, shift).slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + bytes) * 4) / 3)),
  );
}

function formsOf(secret: string): string[] {
  // Escaping leaves most secrets as they are.
  if (PLAIN.test(secret)) return [secret, base64(secret, 0), ...base64Cores(secret)];
  const json = JSON.stringify(secret).slice(1, -1);
  const goJson = json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const forms = [secret, secret.trim(), json, goJson, JSON.stringify(json).slice(1, -1)];
  if (secret.length < WORD_LENGTH) return forms;
  const url = encodeURIComponent(Buffer.from(secret).toString());
  const goUrl = url.replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  forms.push(url, goUrl, goUrl.replaceAll('%20', '+'), base64(secret, 0), Buffer.from(secret).toString('base64url'));
  const parts = [...base64Cores(secret), ...secret.split(/[\r\n]+/).map((line) => line.trim())];
  return [...forms, ...parts.filter((part) => part.length >= DISTINCTIVE_LENGTH)];
}

function hashOf(text: string, start: number, length: number): number {
  let hash = 0;
  for (let i = start; i < start + length; i++) hash = (Math.imul(hash, 31) + text.charCodeAt(i)) & 0x3fffffff;
  return hash;
}

const isWordCharacter = (character: string | undefined) => character !== undefined && /[\p{L}\p{N}]/u.test(character);

function standsAlone(text: string, start: number, end: number): boolean {
  if (end - start >= DISTINCTIVE_LENGTH || end - start === text.length) return true;
  const [left, right] = [text[start - 1], text[end]];
  if (isWordCharacter(left) || isWordCharacter(right)) return false;
  return end - start >= WORD_LENGTH || left === '=' || ((left === '"' || left === "'") && left === right);
}

/** Replaces each secret and its usual encodings. The time depends on the text, not on the number of secrets. */
export function createRedactor(secrets: string[]): Redactor {
  const forms = new Set([...new Set(secrets)].flatMap(formsOf).filter((form) => form.trim() !== ''));
  if (forms.size === 0) return (text) => text;

  // The lengths worth trying at a position, by the hash of the first few characters there.
  const indexes = [DISTINCTIVE_LENGTH, WORD_LENGTH, 1].map((width) => ({
    width,
    lengths: new Map<number, Set<number>>(),
  }));
  // Keys and tokens share their first characters, so the last few are tried before the whole.
  const endings = new Set<number>();
  for (const form of forms) {
    const index = indexes.find(({ width }) => form.length >= width);
    if (!index) continue;
    const hash = hashOf(form, 0, index.width);
    endings.add(hashOf(form, form.length - index.width, index.width));
    index.lengths.set(hash, (index.lengths.get(hash) ?? new Set<number>()).add(form.length));
  }
  const used = indexes.filter(({ lengths }) => lengths.size > 0);

  return (text) => {
    let result = '';
    let done = 0;
    for (let start = 0; start < text.length; start++) {
      for (const { width, lengths } of used) {
        const candidates = start + width <= text.length && lengths.get(hashOf(text, start, width));
        if (!candidates) continue;
        for (const length of candidates) {
          const end = start + length;
          if (end <= done || end > text.length || !endings.has(hashOf(text, end - width, width))) continue;
          if (!standsAlone(text, start, end) || !forms.has(text.slice(start, end))) continue;
          if (start >= done) result += text.slice(done, start) + REDACTED;
          done = end;
        }
      }
    }
    return result + text.slice(done);
  };
}
