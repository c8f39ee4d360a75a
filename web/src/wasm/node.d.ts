export { default } from './browser.js';
