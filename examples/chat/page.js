import * as wgk from 'wgk';

import { openChat } from './chat.js';

const byId = (id) => document.getElementById(id);
const report = (text) => (byId('status').textContent = text);
let gpu;
let answer;

function say(className, textContent) {
  const paragraph = Object.assign(document.createElement('p'), { className, textContent });
  return byId('messages').appendChild(paragraph);
}

/** One job at a time, with its error in view. */
async function busy(job) {
  byId('folder').disabled = byId('controls').disabled = true;
  await job().catch((error) => report(error.message));
  byId('folder').disabled = false;
  byId('controls').disabled = !answer;
  byId('question').focus();
}

async function load() {
  answer = undefined;
  byId('messages').replaceChildren();
  gpu?.dispose();
  gpu = await wgk.open();
  const onProgress = ({ loaded }) => report(`Loading: ${Math.round(loaded / 1e6)} MB`);
  answer = await openChat(gpu, [...byId('folder').files], onProgress);
  report(`Ready, on ${gpu.name}`);
}

async function send() {
  const question = byId('question').value;
  byId('question').value = '';
  say('user', question);
  const reply = say('assistant', '…');
  const start = performance.now();
  let count = 0;
  for await (const text of answer(question, byId('length').valueAsNumber)) {
    reply.textContent = text;
    report(`${((1000 * ++count) / (performance.now() - start)).toFixed(1)} tokens a second`);
  }
}

byId('folder').onchange = () => busy(load);
byId('form').onsubmit = (event) => {
  event.preventDefault();
  busy(send);
};
