const js = require("@eslint/js");

module.exports = [
    js.configs.recommended,
    {
        rules: {
            // tsc knows the browser's names, and checks them.
            "no-undef": "off",
            eqeqeq: "error",
            "no-eval": "error",
            "no-var": "error",
            "prefer-const": "error",
            "max-lines-per-function": ["error", 50],
            "no-restricted-properties": [
                "error",
                ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
                    property,
                    message: "Names in a profile are untrusted, and must stay text.",
                })),
            ],
        },
    },
];
