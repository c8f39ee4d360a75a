// A conversation with a language model, from the files of its folder.

import { Template } from '@huggingface/jinja';
import { Tokenizer } from '@huggingface/tokenizers';

/** Where exporters put a decoder, the smallest first. */
const MODEL_NAMES = [
  'model_q4f16.onnx',
  'model_q4.onnx',
  'model.onnx',
  'decoder_model_merged.onnx',
];

export async function openChat(gpu, folder, onProgress) {
  const files = Object.fromEntries(folder.map((file) => [file.name, file]));
  const json = async (name) => JSON.parse((await files[name]?.text()) ?? '{}');
  const modelName = MODEL_NAMES.find((name) => files[name]);
  if (!modelName || !files['tokenizer.json']) {
    throw new Error(`The folder needs tokenizer.json and one of ${MODEL_NAMES.join(', ')}.`);
  }

  const config = await json('tokenizer_config.json');
  const tokenizer = new Tokenizer(await json('tokenizer.json'), config);
  const source = (await files['chat_template.jinja']?.text()) ?? config.chat_template;
  if (!source) throw new Error('The folder has no chat template. Is it a base model?');
  const template = new Template(source);
  const [bos_token, eos_token] = [config.bos_token, config.eos_token].map((t) => t?.content ?? t);
  const stop = [
    tokenizer.token_to_id(eos_token),
    (await json('generation_config.json')).eos_token_id,
    (await json('genai_config.json')).model?.eos_token_id,
  ].flatMap((ids) => ids ?? []);

  const model = await gpu.loadAsync(files[modelName], { externalData: files, onProgress });
  const generator = model.generator();
  let messages = [];

  /** Yields the reply so far, at each token. */
  return async function* answer(question, maxTokens) {
    const asked = [...messages, { role: 'user', content: question }];
    const text = template.render({
      messages: asked,
      add_generation_prompt: true,
      bos_token,
      eos_token,
    });
    const { ids } = tokenizer.encode(text, { add_special_tokens: false });
    // The template may spell the past otherwise than the model did. Only the rest is read.
    const past = generator.tokens;
    const kept = ids.findIndex((id, i) => id !== past[i] || i === ids.length - 1);
    generator.rewind(kept);
    const reply = [];
    let content = '';
    for await (const token of generator.generate(ids.slice(kept), { stop, maxTokens })) {
      reply.push(token);
      yield (content = tokenizer.decode(reply, { skip_special_tokens: true }));
    }
    messages = [...asked, { role: 'assistant', content }];
  };
}
