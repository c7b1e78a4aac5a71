// Fits the form's hints to the chosen provider. It works without them.
"use strict";

{
  const form = document.querySelector("form.connect");
  const fit = (event) => {
    const { address = "", stored = "", key = "", model = "" } = form.elements.provider.selectedOptions[0].dataset;
    form.elements.address.placeholder = address;
    form.elements.key.placeholder = key;
    if (!event) return;
    // What was typed for one provider must not be sent to another.
    form.elements.address.value = stored;
    form.elements.key.value = "";
    form.elements.model.value = model;
  };
  if (form) {
    form.elements.provider.addEventListener("change", fit);
    fit();
  }
}
