import { basename } from 'node:path';
import { BASE_URL_LEAD, BASE_URL_VARIABLE, CYPRESS_CONFIGS } from '../../../frameworks/cypress.ts';

const NAME = String.raw`\b([A-Z][A-Z\d_]+)\b`;

/** What comes before a literal that is only a variable's default. */
const DEFAULT_FORMS = [
  // process.env.API_URL ?? '…', ENV["API_URL"] || "…", getenv("API_URL") or "…"
  String.raw`${NAME}[^\n;|?A-Z]{0,20}\s*(?:\|\||\?\?|\?:|\bor\b)(?:[^\n;|?]{1,60}\s*(?:\|\||\?\?))*`,
  // getenv("API_URL", "…"), env("API_URL", default="…"), ENV.fetch("API_URL") { "…" }
  String.raw`(?:[eE]nv|ENV|\bconfig)[\w.<>]*\(\s*["']${NAME}["'](?:\s*,(?:\s*default\s*[=:])?|\)\s*\{)`,
  // ${API_URL:-…} in a shell, ${API_URL:…} in Spring, API_URL ?= … in make
  String.raw`\$\{${NAME}(?::[-=]?|-)`,
  String.raw`${NAME}\s*\?=`,
  // API_URL: z.string().default('…'), env::var("API_URL").unwrap_or("…")
  String.raw`${NAME}[^;A-Z]{0,80}(?:\.default\(|\bdefault:|\.unwrap_or\w*\((?:\|_\|)?)`,
  // if [ -z "$API_URL" ]; then API_URL=…
  String.raw`-z "?\$\{?${NAME}[^]*\b\1=`,
  // `env:"API_URL" envDefault:"…"`, #[arg(env = "API_URL", default_value = "…")]
  String.raw`\benv(?:config)? ?[:=] ?"${NAME}[^\n\]]{0,80}[dD]efault(?:_value)? ?[:=]`,
  // A table of options, by variable: "DATABASE_URL": { value: "…"
  String.raw`"([A-Z_]+_(?:URL|DSN|ADDR))": \{(?:[^{}]|\{[^{}]*\})*(?:[vV]alue|[dD]efault|List)\w*:(?: *\[\]string\{)?`,
  // url := os.Getenv("API_URL"); if url == "" { url = "…"
  String.raw`Getenv\("${NAME}"\)[^{}]*== "" \{\s*(?:[\w.]+ =|return)`,
].map((form) => `${form}\\s*(?:\\w?["'\`])?$`);

let patterns: RegExp[] | undefined;

/** The variable that overrides the literal between `before` and `after`. */
export function overridingVariable(
  before: string,
  after: string,
  { file, code }: { file: string; code: string },
): string | undefined {
  if (CYPRESS_CONFIGS.includes(basename(file)) && new RegExp(`${BASE_URL_LEAD}$`).test(before))
    return BASE_URL_VARIABLE;
  patterns ??= DEFAULT_FORMS.map((form) => new RegExp(form));
  const named = patterns.map((pattern) => before.match(pattern)?.[1]).find(Boolean);
  if (named) return named;
  const assigned = before.match(/(\w+)(?:: [\w |]+)? = ["'`]$/)?.[1];
  // const { API_URL = '…' } = process.env
  if (/^[^{};]*\}\s*=\s*(?:[\w.]+\.)?env\b/.test(after)) return assigned;
  // Pydantic reads each field from the variable of its name.
  return code.includes('(BaseSettings)') ? assigned?.toUpperCase() : undefined;
}
