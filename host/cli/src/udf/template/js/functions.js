import { scalar, string } from "weir-udf";

export const greet = scalar(
  { about: "A greeting for someone.", takes: [string], gives: string },
  (name) => `Hello ${name}`,
);
