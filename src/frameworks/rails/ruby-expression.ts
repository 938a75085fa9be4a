import type { Expression } from '../detect/config-files.ts';

/** What a piece of Ruby may refer to. */
export interface Scope {
  variable(name: string): string | undefined;
  /** Local variables, `Rails.env` and `Rails.root`. Nothing stands for one that could not be read. */
  names: Map<string, Expression | undefined>;
}

/** Ruby's `nil` and `false` are no text. */
export const textOf = ({ variable, literal }: Expression, scope: Scope): string | undefined =>
  (variable === undefined ? undefined : scope.variable(variable)) ?? literal;

const TOKEN =
  /"(?:\\.|#\{[^{}]*\}|[^"\\])*"|'(?:\\.|[^'\\])*'|\|\||&&|[=!]=|ENV\.\w+\??|Rails\.\w+|&?\.\w+\??|:?\w+|\S/g;
const UNREADABLE = new Error('Only Ruby can evaluate this.');
const MAX_TOKENS = 200;
const truth = (holds: boolean): Expression => (holds ? { literal: 'true' } : {});

/** The little of Ruby that settings files use to read variables. Nothing is run. */
class Reader {
  constructor(
    private readonly tokens: string[],
    private readonly scope: Scope,
  ) {}

  whole(): Expression {
    const result = this.choice();
    if (this.tokens.length > 0) throw UNREADABLE;
    return result;
  }

  private text = (expression: Expression): string | undefined => textOf(expression, this.scope);

  private takes = (token: string): boolean => this.tokens[0] === token && this.tokens.shift() !== undefined;

  private before(closer: string): Expression {
    const inner = this.choice();
    if (!this.takes(closer)) throw UNREADABLE;
    return inner;
  }

  private choice(): Expression {
    const first = this.either();
    if (!this.takes('?')) return first;
    const [yes, no] = [this.before(':'), this.choice()];
    return this.text(first) === undefined ? no : yes;
  }

  private either(): Expression {
    const first = this.comparison();
    if (this.takes('&&')) {
      const second = this.comparison();
      if (this.tokens[0] === '||') throw UNREADABLE;
      return this.text(first) === undefined ? {} : second;
    }
    if (!this.takes('||')) return first;
    const second = this.either();
    if (first.literal !== undefined) return first;
    return first.variable ? { variable: first.variable, literal: this.text(second) } : second;
  }

  private comparison(): Expression {
    const first = this.call();
    if (this.takes('==')) return truth(this.text(first) === this.text(this.call()));
    if (this.takes('!=')) return truth(this.text(first) !== this.text(this.call()));
    return first;
  }

  private call(): Expression {
    if (this.takes('!')) return truth(this.text(this.call()) === undefined);
    let value = this.operand();
    while (/^&?\.\w/.test(this.tokens[0] ?? '')) {
      const method = this.tokens.shift()?.replace(/^&?\./, '') ?? '';
      const text = this.text(value);
      if (method === 'present?') value = truth(Boolean(text));
      else if (method === 'blank?') value = truth(!text);
      else if (method === 'nil?') value = truth(text === undefined);
      else if (/^(?:development|test|production)\?$/.test(method)) value = truth(`${text}?` === method);
      else if (method === 'join' && this.takes('('))
        value = { literal: `${text}/${this.text(this.before(')'))}` };
      else if (method === 'presence') value = text ? value : {};
      else if (!/^(?:to_[is]|to_json|inspect|strip)$/.test(method)) throw UNREADABLE;
    }
    return value;
  }

  private lookup(): Expression {
    const hasBrackets = this.takes('(');
    const variable = this.text(this.operand());
    let fallback = this.takes(',') ? this.choice() : {};
    if (hasBrackets && !this.takes(')')) throw UNREADABLE;
    if (this.takes('{')) fallback = this.before('}');
    return { variable, literal: this.text(fallback) };
  }

  private operand(): Expression {
    const token = this.tokens.shift() ?? '';
    if (token === '(') return this.before(')');
    if (token === 'ENV' && this.takes('[')) return { variable: this.text(this.before(']')) };
    if (token === 'ENV.fetch') return this.lookup();
    if (/^ENV\.(?:key|has_key|include)\?$/.test(token)) return truth(this.text(this.lookup()) !== undefined);
    if (token === 'nil' || token === 'false') return {};
    if (/^(?:\d+|true|:\w+)$/.test(token)) return { literal: token.replace(':', '') };
    if (/^'.*'$/s.test(token)) return { literal: token.slice(1, -1).replace(/\\(['\\])/g, '$1') };
    if (/^".*"$/s.test(token)) {
      const fill = (_whole: string, escaped: string | undefined, code: string): string =>
        escaped ?? this.text(new Reader(code.match(TOKEN) ?? [], this.scope).whole()) ?? '';
      return { literal: token.slice(1, -1).replace(/\\(.)|#\{([^{}]*)\}/g, fill) };
    }
    const known = this.scope.names.get(token);
    if (!known) throw UNREADABLE;
    return known;
  }
}

/** The value of a Ruby expression, or nothing when it takes Ruby to find that. */
export function evaluate(code: string, scope: Scope): Expression | undefined {
  const tokens = code.match(TOKEN) ?? [];
  try {
    return tokens.length > MAX_TOKENS ? undefined : new Reader(tokens, scope).whole();
  } catch (error) {
    if (error === UNREADABLE) return undefined;
    throw error;
  }
}
