const getElement = (id) => document.getElementById(id);
const factInputs = ["subject", "relation", "object"].map(getElement);
const facts = new Set();
let activeController = null;

async function requestExplanation() {
  activeController?.abort(); // the server cancels the superseded request
  const controller = new AbortController();
  activeController = controller;
  getElement("result").setAttribute("aria-busy", "true");
  let html = "", error = "";
  try {
    const response = await fetch("explain", {
      method: "POST",
      signal: controller.signal,
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify({
        passage: getElement("passage").value,
        question: getElement("question").value,
        options: getElement("options").value.split("\n").map((line) => line.trim()).filter(Boolean),
        knowledge: getElement("knowledge").checked,
        facts: [...facts],
      }),
    });
    if (response.ok) html = await response.text();
    else error = (await response.json()).detail;
  } catch {
    error = "The server did not respond. Is it still running?";
  }
  if (controller.signal.aborted) return;
  getElement("error").textContent = error;
  getElement("result").innerHTML = html; // the server escapes all user text
  getElement("result").removeAttribute("aria-busy");
}

function addFact() {
  const emptyInput = factInputs.find((input) => !input.value.trim());
  if (emptyInput) {
    getElement("error").textContent = "A fact needs a subject, a relation and an object.";
    return emptyInput.focus();
  }
  const fact = factInputs.map((input) => input.value.trim());
  const item = document.createElement("li"), removeButton = document.createElement("button");
  Object.assign(removeButton, { type: "button", textContent: "Remove", ariaLabel: `Remove ${fact.join(" ")}` });
  removeButton.onclick = () => {
    facts.delete(fact);
    item.remove();
    factInputs[0].focus();
    requestExplanation();
  };
  item.append(`${fact[0]} —${fact[1]}→ ${fact[2]}`, removeButton);
  getElement("facts").append(item);
  facts.add(fact);
  for (const input of factInputs) input.value = "";
  getElement("knowledge").checked = true;
  requestExplanation();
}

getElement("form").onsubmit = (event) => {
  event.preventDefault();
  if (factInputs.some((input) => input.value.trim())) addFact();
  else requestExplanation();
};
getElement("add").onclick = addFact;
getElement("knowledge").onchange = requestExplanation;
