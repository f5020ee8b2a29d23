import { createQuerySerializer } from 'openapi-fetch';
import { apiRoot, type Reply } from './client';
import type { paths } from './schema.gen';

type Route = '/network/flows' | '/config/apply' | '/guardrails/modules';
type Answer<R extends Route> = paths[R]['post']['responses'][200]['content']['application/json'];

interface Options<R extends Route> {
  query: paths[R]['post']['parameters']['query'];
  onProgress?: (sentBytes: number) => void;
  signal?: AbortSignal;
}

/** Posts a file byte for byte, straight from the disk. `fetch` cannot tell how much has been sent. */
export function upload<R extends Route>(route: R, file: Blob, { query, onProgress, signal }: Options<R>) {
  return new Promise<Reply<Answer<R>>>((resolve, reject) => {
    const request = new XMLHttpRequest();
    request.open('POST', `${apiRoot}${route}?${createQuerySerializer()({ ...query })}`);
    request.setRequestHeader('Content-Type', 'application/octet-stream');
    request.responseType = 'json';
    request.upload.addEventListener('progress', ({ loaded }) => onProgress?.(loaded));
    request.addEventListener('loadend', () => {
      const { status } = request;
      if (status === 0) return reject(new Error('no answer'));
      const body = request.response as Answer<R>;
      resolve({ response: { status, ok: status < 300 }, data: body, error: body });
    });
    signal?.addEventListener('abort', () => request.abort());
    request.send(file);
  });
}
