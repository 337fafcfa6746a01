"""list_remaps.py < REPORT: prints each kernel's unmoved variables and remaps, in source order."""

import json
import sys

if __name__ == "__main__":
    kernels = json.load(sys.stdin)["kernels"]
    for kernel in sorted(kernels, key=lambda entry: (entry["definition"]["line"], entry["name"])):
        name = kernel["name"].partition("(")[0].removeprefix("void ")
        shapes = " ".join(kernel["sampled_shapes"])
        sizes = f"{kernel['bytes_before']} -> {kernel['bytes_after']} bytes"
        print(f"kernel {name}: {sizes}, shapes [{shapes}]")
        for variable in kernel["variables"]:
            if variable["reason"]:
                print(f"  unmoved {variable['name']}: {variable['reason']}")
        for remap in kernel["remaps"]:
            wavefronts = f"{remap['wavefronts_before']} -> {remap['wavefronts_after']} wavefronts"
            if remap["reason"]:
                print(f"  rejected {remap['variable']}: {remap['reason']}")
            else:
                print(f"  applied {remap['variable']}: {remap['change']}; {wavefronts}")
