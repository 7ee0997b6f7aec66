// Light or dark: as the system is, until the reader chooses.

import { el, stored } from "./elements.js";

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const isDark = () => document.documentElement.dataset.theme === "dark";

export const switchTheme = () => setTheme(stored("theme", isDark() ? "light" : "dark"));
export const themeButton = el("button.icon", { type: "button", id: "theme", click: switchTheme }, "◐");

function setTheme(chosen) {
  document.documentElement.dataset.theme = chosen ?? (prefersDark.matches ? "dark" : "light");
  themeButton.title = themeButton.ariaLabel = isDark() ? "Light theme" : "Dark theme";
}

prefersDark.addEventListener("change", () => setTheme(stored("theme")));
setTheme();
// Asked for before the first frame, Chromium's storage may stay empty for the life of the page.
requestAnimationFrame(() => setTheme(stored("theme")));
