import createClient from 'openapi-fetch';
import { adviceFor, type Advice, type Params } from './advice';
import type { components, paths } from './schema.gen';

export type Schema<Name extends keyof components['schemas']> = components['schemas'][Name];

export const apiRoot = '/api/v1';
export const api = createClient<paths>({ baseUrl: apiRoot });

/** In a request's query, the revision to send in If-Match in place of the one that the request was made with. */
export const atRevision = Symbol('atRevision');

api.use({
  onRequest({ request, params }) {
    const revision = (params.query as { [atRevision]?: number } | undefined)?.[atRevision];
    if (revision !== undefined) request.headers.set('If-Match', ifMatch({ revision })['If-Match']);
  },
});

export interface Reply<T> {
  data?: T;
  error?: unknown;
  response: Pick<Response, 'ok' | 'status'>;
}

/** A refused request. Status 0 means that no answer came. */
export class ApiError extends Error {
  readonly field?: string;
  readonly params: Params;
  /** Where in the page the problem can be solved. */
  readonly link?: Advice['link'];

  constructor(
    readonly status: number,
    detail: string,
    { field, code, params = {} }: Partial<Pick<Schema<'Problem'>, 'field' | 'code' | 'params'>> = {},
  ) {
    const advice = adviceFor(code, params, field);
    super(advice?.text ? position(field, params) + advice.text : detail);
    this.field = field;
    this.params = params;
    this.link = advice?.link;
  }
}

/** How a problem's message starts: with its field, and in a file with its line. */
export const position = (field: string | undefined, { line }: Params) =>
  (field ? `${field}: ` : '') + (typeof line === 'number' ? `line ${line}: ` : '');

/** Input that the page cannot turn into a request. It is shown like the server's own field errors. */
export const badInput = (field: string, detail: string, params?: Params) =>
  new ApiError(422, detail, { field, params });

export async function settle<T>(request: Promise<Reply<T>>): Promise<{ data: T; status: number }> {
  const { data, error, response } = await request.catch((cause: unknown) => {
    if (cause instanceof ApiError) throw cause;
    throw new ApiError(0, 'Check your connection. If you were saving, look whether it was stored before you retry.');
  });
  if (response.ok) return { data: data as T, status: response.status };
  // A proxy in front of the server answers with something other than a problem.
  const problem: Partial<Schema<'Problem'>> = typeof error === 'object' && error ? error : {};
  throw new ApiError(response.status, problem.detail ?? proxyAnswer(response.status), problem);
}

const proxyAnswer = (status: number) =>
  status === 413
    ? 'A proxy in front of Bulkhead refused this as too large (413), so nothing was stored. Ask an admin to raise its limit on request bodies.'
    : `The server answered ${status}.`;

export const read = async <T>(request: Promise<Reply<T>>) => (await settle(request)).data;

export const ifMatch = ({ revision }: { revision: number }) => ({ 'If-Match': `"${revision}"` });
