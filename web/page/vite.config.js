export default {
  base: './',
  build: { outDir: '../site', emptyOutDir: true, assetsInlineLimit: 0 },
  worker: { format: 'es' },
  preview: {
    headers: {
      'Cross-Origin-Opener-Policy': 'same-origin',
      'Cross-Origin-Embedder-Policy': 'require-corp',
    },
  },
};
