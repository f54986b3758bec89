export type Redactor = (text: string) => string;

export const REDACTED = '(sensitive)';

/** From this length a secret is hidden wherever it occurs. A shorter one would match inside ordinary words. */
export const DISTINCTIVE_LENGTH = 8;
/** From this length it is hidden as a whole word. A shorter one is hidden only in quotes, after `=`, or alone. */
export const WORD_LENGTH = 4;

const PLAIN = /^[\w.-]{8,}$/;

/** The secret alone, then its cores: inside a longer text it can start at three offsets, and its edges mix with its neighbours. */
function base64Forms(secret: string): string[] {
  const padded = Buffer.from(`  ${secret}`);
  const shifted = [0, 1, 2].map((shift) => padded.toString('base64', 2 - shift));
  const core = (text: string, shift: number) =>
    text.slice(Math.ceil((shift * 4) / 3), Math.floor(((shift + padded.length - 2) * 4) / 3));
  return [...shifted.slice(0, 1), ...shifted.map(core)];
}

function formsOf(secret: string): string[] {
  // Escaping leaves most secrets as they are.
  if (PLAIN.test(secret)) return [secret, ...base64Forms(secret)];
  const json = JSON.stringify(secret).slice(1, -1);
  const goJson = json.replace(/[<>&]/g, (character) => `\\u00${character.charCodeAt(0).toString(16)}`);
  const forms = [secret, secret.trim(), json, goJson, JSON.stringify(json).slice(1, -1)];
  if (secret.length < WORD_LENGTH) return forms;
  const url = encodeURIComponent(Buffer.from(secret).toString());
  const goUrl = url.replace(/[!'()*]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase()}`);
  const [base64 = '', ...cores] = base64Forms(secret);
  forms.push(url, goUrl, goUrl.replaceAll('%20', '+'), base64, Buffer.from(secret).toString('base64url'));
  const parts = [...cores, ...secret.split(/[\r\n]+/).map((line) => line.trim())];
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

function indexSecrets(secrets: string[]): Redactor {
  const forms = new Set<string>();
  for (const secret of new Set(secrets)) for (const form of formsOf(secret)) if (form.trim() !== '') forms.add(form);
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

/** Replaces each secret and its usual encodings. The time depends on the text, not on the number of secrets. */
export function createRedactor(secrets: string[]): Redactor {
  // No form is shorter than the secret's shortest line, and most values are, so the index waits for one that is not.
  let shortest = Infinity;
  for (const secret of secrets) {
    for (const line of secret.split(/[\r\n]/))
      shortest = Math.min(shortest, line.trim().length || secret.length || Infinity);
  }
  const all = [...secrets];
  let redact: Redactor | undefined;
  return (text) => (text.length < shortest ? text : (redact ??= indexSecrets(all))(text));
}
