/** Starts the report, and draws its sections again whenever another job, rank or request is chosen. */
import {adviceSection} from './advice.js';
import {fillBar, jobChooser, markSection} from './bar.js';
import {paintCanvases} from './canvas.js';
import {countersSection} from './counters.js';
import {element, fill, note} from './dom.js';
import {flamesSection} from './flames.js';
import {clamp} from './format.js';
import {kernelsSection, modulesSection} from './kernels.js';
import {memorySection} from './memory.js';
import {pathSection} from './path.js';
import {ranksSection, stepsSection} from './ranks.js';
import {requestsSection} from './requests.js';
import {followAddress, numberSetting, remember, setting} from './state.js';
import {timelineSection} from './timeline.js';
import {loadJob, loadView} from './view.js';
import {communicationSection, hostSection} from './waits.js';

/** evidence.c leads to these by their ids. */
const SECTIONS = [
  {id: 'requests', title: 'Requests', draw: requestsSection, isOfJob: true},
  {id: 'ranks', title: 'Ranks', draw: ranksSection, isOfJob: true},
  {id: 'timeline', title: 'Timeline', draw: timelineSection},
  {id: 'path', title: 'Critical path', draw: pathSection, isOfJob: true},
  {id: 'steps', title: 'Steps', draw: stepsSection},
  {id: 'kernels', title: 'Kernels', draw: kernelsSection},
  {id: 'modules', title: 'Modules', draw: modulesSection},
  {id: 'advice', title: 'Advice', draw: adviceSection},
  {id: 'host', title: 'Host', draw: hostSection},
  {id: 'communication', title: 'Communication', draw: communicationSection},
  {id: 'memory', title: 'Memory', draw: memorySection},
  {id: 'counters', title: 'Counters', draw: countersSection},
  {id: 'flames', title: 'Flame graphs', draw: flamesSection},
].map(section => ({...section, node: element('section', {id: section.id, hidden: ''})}));

const header = document.querySelector('header'), jobTexts = Array.from(header.querySelectorAll('.job'));
const jobList = element('div'), bar = element('div', {class: 'bar'}), trouble = element('p', {class: 'omitted', hidden: ''});
const workspace = element('main', {hidden: ''}, bar, SECTIONS.map(section => section.node),
  note('In commands, DIR stands for the folder or file that was analysed, and OUT for a new folder.'));
/** @type {import('./view.js').Job} */
let loadedJob = null;
let drawings = 0;

/** The section at the top of the window; none while the findings are. */
function currentSection() {
  const limit = bar.offsetHeight + 60;
  return SECTIONS.filter(({node}) => !node.hidden && node.getBoundingClientRect().top <= limit).pop();
}

/** @param {import('./view.js').View} view */
function drawSections(view) {
  for (const {title, draw, isOfJob, node} of SECTIONS) {
    const content = draw(view).filter(Boolean), whose = !isOfJob && view.job.accounts.length > 1 && view.account.name;
    node.hidden = !content.length;
    fill(node, element('h2', {tabindex: -1}, title, whose && element('small', {}, ` ${whose}`)), content);
  }
  fillBar(bar, view, SECTIONS.filter(({node}) => !node.hidden));
  paintCanvases();
}

/** @param {import('./view.js').View} view The reader's place and the keyboard's focus stay as they are. */
function drawInPlace(view) {
  const anchor = currentSection()?.node ?? workspace, top = anchor.getBoundingClientRect().top;
  const focused = document.activeElement?.getAttribute('data-focus');
  drawSections(view);
  if (!anchor.hidden) scrollBy(0, anchor.getBoundingClientRect().top - top);
  const same = focused && Array.from(workspace.querySelectorAll('[data-focus]')).find(node => node.getAttribute('data-focus') === focused);
  if (same instanceof HTMLElement) same.focus({preventScroll: true});
}

function scrollToSection() {
  const named = SECTIONS.find(({id}) => id === setting('at'));
  const target = named && [named, ...SECTIONS].find(({node}) => !node.hidden)?.node;
  if (!target) return scrollTo(0, 0);
  scrollBy(0, target.firstElementChild.getBoundingClientRect().top - bar.offsetHeight - 12);
  target.querySelector('h2').focus({preventScroll: true});
}

/** @param {boolean} scrolls */
async function drawPage(scrolls) {
  const drawing = ++drawings, number = clamp(Math.floor(numberSetting('job')), 0, jobTexts.length - 1);
  document.body.setAttribute('aria-busy', 'true');
  const job = loadedJob?.number === number ? loadedJob : await loadJob(number), view = job && await loadView(job);
  if (drawing !== drawings) return;
  loadedJob = job;
  document.documentElement.classList.add('scripted');
  jobTexts.forEach((text, place) => text.toggleAttribute('hidden', place !== number));
  fill(jobList, jobTexts.length > 1 && jobChooser(jobTexts, number));
  workspace.hidden = !view;
  trouble.hidden = Boolean(view);
  trouble.textContent = 'The page has no room for the ranks of this job. Analyse its folder by itself.';
  if (view) (scrolls ? drawSections : drawInPlace)(view);
  if (scrolls) scrollToSection();
  markSection(bar, currentSection()?.id ?? '');
  document.body.setAttribute('aria-busy', 'false');
}

header.prepend(jobList);
header.after(trouble, workspace);
followAddress(scrolls => drawPage(scrolls).catch(error => {
  document.body.setAttribute('aria-busy', 'false');
  trouble.hidden = false;
  trouble.textContent = `The rest of the page cannot be drawn: ${error.message}. The file may be cut short, or the browser older than 2023.`;
  throw error;
}));
window.addEventListener('scroll', () => {
  const id = currentSection()?.id ?? '';
  markSection(bar, id);
  if (id !== setting('at') && document.body.getAttribute('aria-busy') === 'false') remember({at: id});
}, {passive: true});
let paintedWidth = innerWidth;
window.addEventListener('resize', () => {
  if (innerWidth !== paintedWidth) paintCanvases();
  paintedWidth = innerWidth;
});
matchMedia('(prefers-color-scheme: dark)').addEventListener('change', () => paintCanvases());
