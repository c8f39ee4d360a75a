// Tiny seeded models, in folders like those that Optimum exports for Transformers.js.

import { mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';

import { BOOL, FLOAT, INT64 } from '../onnx.js';
import { HEADS, Network, WIDTH } from './network.js';

const SPECIAL = ['<|endoftext|>', '<|startoftranscript|>', '<|notimestamps|>'];
/** Ġ is a space. */
const TOKENS = [...'abcdefghijklmnopqrstuvwxyzĠ', ...SPECIAL];
const [END, START] = SPECIAL.map((token) => TOKENS.indexOf(token));
const IDS = ['batch_size', 'sequence_length'];
const cacheShape = (length) => ['batch_size', HEADS, length, WIDTH / HEADS];

function tokenizer(tokenizer_class) {
  const bytes = { type: 'ByteLevel', add_prefix_space: false };
  const vocab = Object.fromEntries(TOKENS.map((token, id) => [token, id]));
  return {
    'tokenizer.json': {
      added_tokens: SPECIAL.map((content) => ({ id: vocab[content], content, special: true })),
      normalizer: null,
      pre_tokenizer: bytes,
      post_processor: null,
      decoder: bytes,
      model: { type: 'BPE', vocab, merges: [] },
    },
    'tokenizer_config.json': {
      tokenizer_class,
      eos_token: SPECIAL[0],
      pad_token: SPECIAL[0],
      chat_template: '{% for message in messages %}{{ message.content }} {% endfor %}',
    },
  };
}

/** Self-attention over the cache of `layer`, such as "0", and the new tokens. */
function attendToPast(net, x, layer) {
  const [keys, values] = ['key', 'value'].map((part) => {
    const shape = cacheShape('past_sequence_length');
    const past = net.input(`past_key_values.${layer}.${part}`, FLOAT, shape);
    const all = net.op('Concat', [past, net.heads(x)], { axis: 2 });
    net.output(`present.${layer}.${part}`, all);
    return all;
  });
  return net.attend(x, keys, values);
}

function bert() {
  const net = new Network('model.onnx_data');
  const words = net.embedding(net.input('input_ids', INT64, IDS), TOKENS.length);
  const padding = net.embedding(net.input('attention_mask', INT64, IDS), 2);
  net.output('last_hidden_state', net.attend(net.op('Add', [words, padding])));
  return {
    ...tokenizer('PreTrainedTokenizer'),
    'config.json': {
      model_type: 'bert',
      'transformers.js_config': { use_external_data_format: true },
    },
    'onnx/model.onnx': net.bytes,
    'onnx/model.onnx_data': net.externalData,
  };
}

function llama() {
  const net = new Network();
  const words = net.embedding(net.input('input_ids', INT64, IDS), TOKENS.length);
  const places = net.embedding(net.input('position_ids', INT64, IDS), 512);
  net.input('attention_mask', INT64, ['batch_size', 'total_sequence_length']);
  net.output(
    'logits',
    net.dense(attendToPast(net, net.op('Add', [words, places]), 0), TOKENS.length),
  );
  const sizes = { num_attention_heads: HEADS, num_key_value_heads: HEADS, hidden_size: WIDTH };
  return {
    ...tokenizer('PreTrainedTokenizer'),
    'config.json': { model_type: 'llama', num_hidden_layers: 1, ...sizes },
    'generation_config.json': { eos_token_id: END },
    'onnx/model.onnx': net.bytes,
  };
}

const [MELS, FRAMES] = [8, 100];

function whisperEncoder() {
  const net = new Network();
  const features = net.input('input_features', FLOAT, ['batch_size', MELS, FRAMES]);
  const frames = net.op('Conv', [features, net.weight([WIDTH, MELS, 3], 0.3)], { strides: [2] });
  net.output('last_hidden_state', net.attend(net.op('Transpose', [frames], { perm: [0, 2, 1] })));
  return net.bytes;
}

/** As in a merged decoder, the encoder's keys and values are made at the first step only. */
function whisperDecoder() {
  const net = new Network();
  const words = net.embedding(net.input('input_ids', INT64, IDS), TOKENS.length);
  const heard = net.input('encoder_hidden_states', FLOAT, ['batch_size', 'frames', WIDTH]);
  const cached = net.input('use_cache_branch', BOOL, [1]);
  const [keys, values] = ['key', 'value'].map((part) => {
    const shape = cacheShape('encoder_sequence_length_out');
    const past = net.input(`past_key_values.0.encoder.${part}`, FLOAT, shape);
    const passOn = (value) => () => net.op('Identity', [value]);
    const all = net.choose(cached, passOn(past), () => net.heads(heard));
    const nothing = () => net.op('Identity', [net.weight([0, HEADS, 1, WIDTH / HEADS])]);
    net.output(`present.0.encoder.${part}`, net.choose(cached, nothing, passOn(all)));
    return all;
  });
  const state = net.attend(attendToPast(net, words, '0.decoder'), keys, values);
  net.output('logits', net.dense(state, TOKENS.length));
  return net.bytes;
}

function whisper() {
  const sizes = { decoder_layers: 1, decoder_attention_heads: HEADS, d_model: WIDTH };
  const encoder = { encoder_layers: 1, encoder_attention_heads: HEADS, max_source_positions: 50 };
  return {
    ...tokenizer('WhisperTokenizer'),
    'config.json': { model_type: 'whisper', is_encoder_decoder: true, ...sizes, ...encoder },
    'generation_config.json': { decoder_start_token_id: START, eos_token_id: END },
    'preprocessor_config.json': {
      feature_extractor_type: 'WhisperFeatureExtractor',
      processor_class: 'WhisperProcessor',
      ...{ sampling_rate: 16000, n_samples: 16000, chunk_length: 1, n_fft: 400, hop_length: 160 },
      ...{ feature_size: MELS, nb_max_frames: FRAMES },
    },
    'onnx/encoder_model.onnx': whisperEncoder(),
    'onnx/decoder_model_merged.onnx': whisperDecoder(),
  };
}

function vit() {
  const net = new Network();
  const pixels = net.input('pixel_values', FLOAT, ['batch_size', 3, 16, 16]);
  const patches = net.op('Conv', [pixels, net.weight([WIDTH, 3, 4, 4], 0.2)], { strides: [4, 4] });
  const columns = net.op('Reshape', [patches, net.integers(0, WIDTH, -1)]);
  const state = net.attend(net.op('Transpose', [columns], { perm: [0, 2, 1] }));
  net.output(
    'logits',
    net.dense(net.op('ReduceMean', [state, net.integers(1)], { keepdims: 0 }), 8),
  );
  return {
    'config.json': { model_type: 'vit', id2label: { ...TOKENS.slice(0, 8) } },
    'preprocessor_config.json': {
      image_processor_type: 'ViTImageProcessor',
      ...{ do_resize: true, size: 16, do_rescale: true, rescale_factor: 1 / 255 },
    },
    'onnx/model.onnx': net.bytes,
  };
}

export function writeFolders(root) {
  for (const write of [bert, llama, whisper, vit]) {
    for (const [name, contents] of Object.entries(write())) {
      const path = join(root, write.name, name);
      mkdirSync(dirname(path), { recursive: true });
      writeFileSync(path, Buffer.isBuffer(contents) ? contents : JSON.stringify(contents));
    }
  }
}
