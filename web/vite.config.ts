import react from '@vitejs/plugin-react';
import { defineConfig } from 'vite';

// The Host header is kept, since the server refuses writes whose Origin differs from it.
const server = { target: process.env.BULKHEAD_URL ?? 'http://127.0.0.1:8080', changeOrigin: false };

export default defineConfig({
  plugins: [react()],
  server: { proxy: { '/api/': server, '/auth/': server } },
  build: {
    // The Content-Security-Policy admits no data: URL for fonts.
    assetsInlineLimit: 0,
    license: { fileName: 'licenses.txt' },
    rolldownOptions: {
      output: {
        // The output is committed. Apart from the libraries, an edit to a view rewrites only a small file.
        codeSplitting: { groups: [{ name: 'libraries', test: /node_modules/ }] },
      },
    },
  },
});
