"""Write staff_permissions.csv: a synthetic company, with a line of permissions for each employee.

Everyone has the basics. A department adds its own, some people have a second duty on top, and a
few hold a stray permission that belongs to none of their roles.
"""

import csv
import random
from pathlib import Path

BASICS = "email calendar chat intranet payslips"
DEPARTMENTS = {  # Head count, and permissions.
    "engineering": (120, "git:read git:write ci:run staging:deploy tracker wiki:edit vpn"),
    "sales": (85, "crm:read crm:write quotes:create prices:read demo-accounts travel:book"),
    "support": (70, "tickets:read tickets:reply crm:read orders:read refunds:small tracker"),
    "warehouse": (60, "stock:read stock:adjust labels:print orders:read scanner dock-door"),
    "finance": (35, "ledger:read ledger:post invoices:send bank:read orders:read prices:read"),
    "marketing": (30, "website:edit newsletter:send ads:manage brand-assets crm:read"),
    "people": (16, "hr-files:read hr-files:write payroll:run recruiting contracts:sign"),
}
DUTIES = [  # The share of these departments that has it, and its permissions.
    (0.12, DEPARTMENTS, "leave:approve expenses:approve reviews:write budget:read hiring:request"),
    (0.30, ["engineering"], "prod:deploy prod:logs prod:ssh pager status-page:post"),
    (0.18, ["sales", "finance", "marketing"], "dashboards:edit sql:query exports:create vpn"),
    (0.20, ["warehouse", "finance"], "suppliers:edit purchases:create deliveries:book stock:read"),
]
STRAYS = 18


def make_staff(seed=7):
    rng = random.Random(seed)
    staff = []
    for department, (head_count, department_permissions) in DEPARTMENTS.items():
        for _ in range(head_count):
            duties = [
                permissions
                for fraction, departments, permissions in DUTIES
                if department in departments and rng.random() < fraction
            ]
            staff.append(set(" ".join([BASICS, department_permissions, *duties]).split()))
    every_permission = set().union(*staff)
    for permissions in rng.sample(staff, STRAYS):
        permissions.add(rng.choice(sorted(every_permission - permissions)))
    rng.shuffle(staff)
    return [sorted(permissions) for permissions in staff]


if __name__ == "__main__":
    with Path(__file__).with_name("staff_permissions.csv").open("w", newline="") as file:
        csv.writer(file, lineterminator="\n").writerows(make_staff())
