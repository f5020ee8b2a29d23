import { resolve } from 'node:path';
import { start } from './process';

export interface User {
  email: string;
  groups?: string[];
}

/** The local OpenID Connect provider, from the Go test module. */
export async function startProvider() {
  const program = start('go', ['run', './browser/provider'], { cwd: resolve(import.meta.dirname, '../../../test') });
  const settings = JSON.parse(await program.printed(/^(\{.*\})\n/m)) as Record<
    'issuer' | 'client_id' | 'client_secret' | 'next_user_url',
    string
  >;
  return {
    ...settings,
    stop: () => program.stop(),
    async chooseNextUser(user: User) {
      const response = await fetch(settings.next_user_url, { method: 'POST', body: JSON.stringify(user) });
      if (!response.ok) throw new Error(`the provider refused the user: ${await response.text()}`);
    },
  };
}

export type Provider = Awaited<ReturnType<typeof startProvider>>;
