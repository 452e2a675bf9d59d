/* SPDX-License-Identifier: GPL-2.0 */
/* What differs between architectures on PCI. */
#ifndef IOTALLY_COMPAT_PCI_H
#define IOTALLY_COMPAT_PCI_H

#include <linux/pci.h>

#include "compat/features.h"

static inline bool iotally_is_behind_vmd(struct pci_dev *pdev)
{
#ifdef IOTALLY_HAVE_VMD
	return is_vmd(pdev->bus);
#else
	return false;
#endif
}

#endif /* IOTALLY_COMPAT_PCI_H */
