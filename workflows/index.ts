export { campaign } from './campaign.js';
export { readView } from './read-view.js';
