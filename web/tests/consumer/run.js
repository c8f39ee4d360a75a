import { open } from 'wgk';

/** The output `y` of a model without inputs. */
export async function run(bytes) {
  const model = (await open()).load(Uint8Array.from(bytes));
  const { y } = await model.runAsync({});
  return [...(await y.read())];
}
