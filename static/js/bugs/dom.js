// Short ways to ask the page.

export const TEXT_BOXES = "input:not([type=checkbox]), textarea, select";
export const one = (selector) => document.querySelector(selector);
export const all = (selector) => [...document.querySelectorAll(selector)];
