"""test_arm_only.py runs on Arm, and the others reach Arm from x86-64."""

from processor import IS_ARM

collect_ignore = ["test_emulated.py", "test_from_x86.py"] if IS_ARM else ["test_arm_only.py"]
