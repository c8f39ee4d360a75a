// A service worker that adds the two headers which shared memory needs, for hosts that cannot.

addEventListener('fetch', (event) => {
  event.respondWith(
    fetch(event.request).then((response) => {
      if (response.type === 'opaqueredirect') return response;
      const isolated = new Response(response.body, response);
      isolated.headers.set('Cross-Origin-Opener-Policy', 'same-origin');
      isolated.headers.set('Cross-Origin-Embedder-Policy', 'require-corp');
      return isolated;
    }),
  );
});
