import { render } from "preact";
import "./styles/base.css";

render(<h1>Parley</h1>, document.body);
