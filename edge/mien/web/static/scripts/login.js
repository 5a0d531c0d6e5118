// The form that asks for the token.

import { opensTheDevice, setToken, wordsFor } from "./api.js";
import { byId, setText } from "./dom.js";

byId("login").onsubmit = async (event) => {
  event.preventDefault();
  const typed = byId("token").value;
  try {
    const isRight = await opensTheDevice(typed);
    if (isRight) setToken(typed);
    setText(byId("login-note"), isRight ? "" : "That token is wrong.");
  } catch (error) {
    setText(byId("login-note"), wordsFor(error));
  }
};
