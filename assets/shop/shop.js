// The cart, for both versions of the sample shop.
"use strict";
const PRICE = 40;
let hasCoupon = false;

/** @param {string} selector @returns {HTMLInputElement} */
const part = (selector) => /** @type {HTMLInputElement} */ (document.querySelector(selector));

function show() {
  for (const section of document.querySelectorAll("section")) {
    section.hidden = section.dataset.page !== location.hash.slice(1);
  }
  const goods = PRICE * Math.max(1, Number(part("[name=quantity]").value));
  const discount = hasCoupon ? goods / 10 : 0;
  part("[data-line=discount]").hidden = !hasCoupon;
  part("#discount").textContent = `€${discount.toFixed(2)}`;
  part("#total").textContent = `€${(goods - discount).toFixed(2)}`;
}

addEventListener("submit", (event) => {
  event.preventDefault();
  hasCoupon = part("[name=coupon]").value.trim().toUpperCase() === "SPRING10";
  part("[role=alert]").hidden = hasCoupon;
  show();
});
addEventListener("input", show);
addEventListener("hashchange", show);
show();
