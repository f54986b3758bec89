import type { Diagnostic } from '../diagnostic.js';

/** A line of `plan -json` or `apply -json`. */
export interface StreamEvent {
  type?: string;
  '@message'?: string;
  diagnostic?: Omit<Diagnostic, 'file' | 'line' | 'detail'> & {
    detail?: string;
    range?: { filename: string; start: { line: number } };
  };
  hook?: { resource?: { addr: string }; action?: string };
  changes?: { operation?: string };
}

/** Lines that are not JSON, such as a panic or a line cut short by a kill, come back as `text` events. */
export function readStream(output: string): StreamEvent[] {
  return output
    .split('\n')
    .filter((line) => line.trim() !== '')
    .map((line) => {
      try {
        if (line.startsWith('{')) return JSON.parse(line) as StreamEvent;
      } catch {
        // A line that was cut short may end inside a secret, where no redaction would match.
        return { type: 'text', '@message': '(a line that was cut short)' };
      }
      return { type: 'text', '@message': line };
    });
}

const plainText = (events: StreamEvent[]) =>
  events.flatMap((event) => (event.type === 'text' ? [event['@message']] : []));

/** From the stream or, for a command that has none such as `init`, from its `-no-color` text. */
export function diagnosticsOf(events: StreamEvent[]): Diagnostic[] {
  const streamed = events.flatMap(({ diagnostic }) => {
    if (!diagnostic) return [];
    const { severity, summary, detail = '', address, range } = diagnostic;
    return [{ severity, summary, detail, address, file: range?.filename, line: range?.start.line }];
  });
  const [, ...blocks] = plainText(events)
    .join('\n')
    .split(/^(?=(?:Error|Warning): )/m)
    .toSpliced(0, 0, '');
  return [...streamed, ...blocks.flatMap(fromText)];
}

const QUOTED_SOURCE = /^\s*(\d+:|[│├╷╵]|on .+ line \d+)/;

function fromText(block: string): Diagnostic[] {
  const [heading = '', ...lines] = block.split('\n');
  const [, severity, summary] = /^(Error|Warning): (.*)/.exec(heading) ?? [];
  if (summary === undefined) return [];
  const [, file, line] = /^\s*on (.+) line (\d+)/m.exec(block) ?? [];
  const detail = lines.filter((each) => !QUOTED_SOURCE.test(each)).map((each) => each.trim());
  return [
    {
      severity: severity === 'Error' ? 'error' : 'warning',
      summary,
      detail: detail.join('\n'),
      ...(file ? { file, line: Number(line) } : {}),
    },
  ];
}

export function describeDiagnostic({ summary, detail, address, file, line }: Diagnostic): string {
  const place = [address, file && `${file}:${line}`].filter(Boolean).join(', ');
  return `${summary}${place ? ` (${place})` : ''}${detail ? `: ${detail.replace(/\s+/g, ' ').trim()}` : ''}`;
}

/** The output as people read it, without the source lines that diagnostics quote. */
export function readable(events: StreamEvent[]): string {
  const lines = events.flatMap((event) => {
    const [diagnostic] = event.diagnostic ? diagnosticsOf([event]) : [];
    if (diagnostic)
      return [`${diagnostic.severity === 'error' ? 'Error' : 'Warning'}: ${describeDiagnostic(diagnostic)}`];
    const message = event['@message'] ?? '';
    return event.type === 'text' && /^\s*(\d+:|[│├])/.test(message) ? [] : [message];
  });
  return lines.join('\n');
}
