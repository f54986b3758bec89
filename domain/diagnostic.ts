/** A warning or error of Terraform's. Source snippets are never kept, as they quote literals. */
export interface Diagnostic {
  severity: 'error' | 'warning';
  summary: string;
  detail: string;
  address?: string;
  file?: string;
  line?: number;
}
