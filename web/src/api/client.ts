import createClient from 'openapi-fetch';
import type { components, paths } from './schema.gen';

export type Schema<Name extends keyof components['schemas']> = components['schemas'][Name];

export const apiRoot = '/api/v1';
export const api = createClient<paths>({ baseUrl: apiRoot });

export interface Reply<T> {
  data?: T;
  error?: unknown;
  response: Pick<Response, 'ok' | 'status'>;
}

/** A refused request. Status 0 means that no answer came. */
export class ApiError extends Error {
  constructor(
    readonly status: number,
    detail: string,
    readonly field?: string,
  ) {
    super(detail);
  }
}

/** Input that the page cannot turn into a request. It is shown like the server's own field errors. */
export const badInput = (field: string, detail: string) => new ApiError(422, detail, field);

export async function settle<T>(request: Promise<Reply<T>>): Promise<{ data: T; status: number }> {
  const { data, error, response } = await request.catch(() => {
    throw new ApiError(0, 'Check your connection. If you were saving, look whether it was stored before you retry.');
  });
  if (response.ok) return { data: data as T, status: response.status };
  // A proxy in front of the server answers with something other than a problem.
  const problem: Partial<Schema<'Problem'>> = typeof error === 'object' && error ? error : {};
  throw new ApiError(response.status, problem.detail ?? `The server answered ${response.status}.`, problem.field);
}

export const read = async <T>(request: Promise<Reply<T>>) => (await settle(request)).data;

export const ifMatch = ({ revision }: { revision: number }) => ({ 'If-Match': `"${revision}"` });
