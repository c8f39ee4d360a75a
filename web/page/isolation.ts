const RELOADED = '#isolated';

/** The runner needs shared memory. Where the host does not allow it, this reloads the page once. */
export async function isolate(): Promise<void> {
  const reloaded = location.hash === RELOADED;
  if (reloaded) history.replaceState(null, '', location.pathname + location.search);
  if (crossOriginIsolated) return;
  if (reloaded || !('serviceWorker' in navigator)) {
    throw new Error(
      'this page needs shared memory. Open it in a tab of its own and allow service workers, ' +
        'or serve it with the headers Cross-Origin-Opener-Policy: same-origin and ' +
        'Cross-Origin-Embedder-Policy: require-corp',
    );
  }
  await navigator.serviceWorker.register('isolate.js');
  await navigator.serviceWorker.ready;
  history.replaceState(null, '', RELOADED);
  location.reload();
  await new Promise(() => undefined);
}
