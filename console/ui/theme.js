// Light or dark: the system's, until the user chooses. Raises "theme" on the window at a change.

const KEY = "freshet.theme";
const system = matchMedia("(prefers-color-scheme: dark)");

/** @param {HTMLElement} button */
export function offerThemes(button) {
  const current = () => localStorage.getItem(KEY) ?? (system.matches ? "dark" : "light");
  const other = () => (current() === "dark" ? "light" : "dark");
  const apply = () => {
    document.documentElement.dataset.theme = current();
    button.textContent = other() === "dark" ? "Dark theme" : "Light theme";
    dispatchEvent(new Event("theme"));
  };
  button.addEventListener("click", () => {
    localStorage.setItem(KEY, other());
    apply();
  });
  system.addEventListener("change", apply);
  apply();
}
